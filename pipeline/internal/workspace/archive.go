package workspace

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxSize bounds the files of one workspace, before compression.
const maxSize = 1 << 30

// Pack streams dir to w as a tar.gz. Provider binaries are left out, as init restores them, and so are sockets and pipes.
func Pack(w io.Writer, dir string) error {
	headers, err := list(dir, func(name string) bool { return strings.HasSuffix("/"+name, "/.terraform/providers") })
	if err == nil {
		err = pack(w, dir, headers)
	}
	if err != nil {
		return fmt.Errorf("cannot save the workspace: %w", err)
	}
	return nil
}

// pack refuses files that are too large before it writes any.
func pack(w io.Writer, dir string, headers []*tar.Header) error {
	var size int64
	for _, header := range headers {
		size += header.Size
		if size > maxSize {
			return fmt.Errorf("it passes 1 GB at %q: exclude large files with `watch: [\"!path\"]`, "+
				"and have the tools write large files outside it", header.Name)
		}
	}
	compressed, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(compressed)
	if err := writeFiles(archive, dir, headers); err != nil {
		return err
	}
	return errors.Join(archive.Close(), compressed.Close())
}

// list describes the files, folders and links below dir, each folder before what it holds.
func list(dir string, skip func(name string) bool) (headers []*tar.Header, err error) {
	// The separator makes the walk enter a dir that is itself a link.
	err = filepath.WalkDir(dir+string(filepath.Separator), func(file string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, err := filepath.Rel(dir, file)
		switch {
		case err != nil || name == ".":
			return err
		case skip(name) && entry.IsDir():
			return fs.SkipDir
		case skip(name):
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		// Only PAX holds nanoseconds, and some modules put those of a built file into the state.
		header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(), Format: tar.FormatPAX}
		switch info.Mode().Type() {
		case 0:
			header.Typeflag = tar.TypeReg
			header.Size = info.Size()
		case fs.ModeDir:
			header.Typeflag = tar.TypeDir
		case fs.ModeSymlink:
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = os.Readlink(file)
		default:
			return nil
		}
		headers = append(headers, header)
		return err
	})
	return headers, err
}

func writeFiles(archive *tar.Writer, dir string, headers []*tar.Header) error {
	// Through a Root, so that a file which a tool has since made a link leads nowhere else.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, header := range headers {
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		content, err := root.Open(header.Name)
		if err != nil {
			return err
		}
		_, err = io.Copy(archive, content)
		if err := errors.Join(err, content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// Unpack makes dir afresh from what Pack wrote. It succeeds only after reading r to its end.
func Unpack(r io.Reader, dir string) error {
	all := func(*tar.Header) (bool, error) { return true, nil }
	if err := afresh(dir, func(root *os.Root) error { return unpack(r, root, all) }); err != nil {
		return fmt.Errorf("cannot restore the workspace: %w", err)
	}
	return nil
}

func unpack(r io.Reader, root *os.Root, wants func(*tar.Header) (bool, error)) error {
	compressed, err := gzip.NewReader(r)
	if err != nil {
		return err
	}
	archive := tar.NewReader(compressed)
	var folders []*tar.Header
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		wanted, err := wants(header)
		if err == nil && wanted {
			err = restore(root, header, archive)
		}
		if err != nil {
			return err
		}
		if wanted && header.Typeflag == tar.TypeDir {
			folders = append(folders, header)
		}
	}
	// Last and innermost first, since a folder may be read-only.
	for _, header := range slices.Backward(folders) {
		mode := header.FileInfo().Mode().Perm()
		if err := errors.Join(setTime(root, header.Name, header.ModTime), root.Chmod(header.Name, mode)); err != nil {
			return err
		}
	}
	// This verifies gzip's checksum, and gzip then reads r to its end in search of another stream.
	_, err = io.Copy(io.Discard, compressed)
	return err
}

func restore(root *os.Root, header *tar.Header, content io.Reader) error {
	switch header.Typeflag {
	case tar.TypeDir:
		return root.Mkdir(header.Name, 0o700)
	case tar.TypeSymlink:
		if err := root.Symlink(header.Linkname, header.Name); err != nil {
			return err
		}
		return setTime(root, header.Name, header.ModTime)
	case tar.TypeReg:
		err := create(root, header.Name, header.FileInfo().Mode().Perm(), func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
		if err != nil {
			return err
		}
		return root.Chtimes(header.Name, header.ModTime, header.ModTime)
	default:
		return fmt.Errorf("%q is not a file, a folder or a link", header.Name)
	}
}
