// Package periodic repeats a step. It touches nothing but the clock.
package periodic
