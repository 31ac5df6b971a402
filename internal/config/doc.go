// Package config reads plangate.yaml, and the secrets that the bot takes from its environment.
// It reads files and variables, and writes nothing.
package config
