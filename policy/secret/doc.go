// Package secret tells by their names which values are secrets: db_password holds one, and password_length does not.
package secret
