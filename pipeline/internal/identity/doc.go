// Package identity is plangate's OpenID Connect issuer: its keys, the files that publish them, and the short-lived
// token that tells a cloud which environment and phase a job is for. It listens nowhere and calls nobody.
package identity
