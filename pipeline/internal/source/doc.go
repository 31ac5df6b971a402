// Package source reads repositories: their branches and files through Git, and from GitHub where each commit came from, who
// wrote it and how its checks stand. It keeps mirrors in data_dir and GitHub's answers in the database, and runs none of a
// repository's code.
package source
