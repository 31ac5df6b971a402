// Package planjson reads the JSON of a Terraform plan as a stream, into what the gate keeps of it.
// It touches nothing but the reader that it is given.
package planjson
