// Package ansible runs playbooks, and says what check mode predicted, what it could not, and what really happened.
// It learns that from its callback plugin. Its own files go in the scratch and Galaxy folders.
package ansible
