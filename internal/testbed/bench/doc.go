// Package bench is `make bench`: it measures the real program beside what one would do by hand, in turns, and prints
// one table. A missed target is printed; only a wrong outcome fails. It reads memory from /proc, so it needs Linux.
package bench
