// Package histories plays seeded random histories against a gate, and judges what reached the infrastructure.
// It imports nothing of the product, so that its oracle cannot share a mistake with the gate.
//
// Every edit leaves its number, a mark, in the file that it edits, and the tools copy the marks of the files that they
// read into the infrastructure. The oracle knows who wrote each mark.
package histories
