// Package commitrange finds the commits behind every difference between the files of an environment's last applied run
// and those of a new one, whatever was renamed, moved or newly watched on the way. It only reads Git's history.
package commitrange
