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
	compressed, err := gzip.NewWriterLevel(w, gzip.BestSpeed)
	if err != nil {
		return err
	}
	p := packer{dir: dir}
	archive := tar.NewWriter(compressed)
	// The separator makes the walk enter a dir that is itself a link.
	err = filepath.WalkDir(dir+string(filepath.Separator), p.visit)
	if err == nil {
		err = p.write(archive)
	}
	if err != nil {
		return fmt.Errorf("cannot save the workspace: %w", err)
	}
	return errors.Join(archive.Close(), compressed.Close())
}

// packer lists all before it writes any, so that a workspace that is too large is refused at once.
type packer struct {
	dir     string
	headers []*tar.Header
	size    int64
}

func (p *packer) visit(file string, entry fs.DirEntry, err error) error {
	if err != nil {
		return err
	}
	name, err := filepath.Rel(p.dir, file)
	if err != nil || name == "." {
		return err
	}
	if strings.HasSuffix("/"+name, "/.terraform/providers") {
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	}
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime()}
	switch info.Mode().Type() {
	case 0:
		header.Typeflag = tar.TypeReg
		header.Size = info.Size()
		p.size += header.Size
		if p.size > maxSize {
			return fmt.Errorf("it passes 1 GB at %q: exclude large files with `watch: [\"!path\"]`, "+
				"and have the preview write large files outside it", name)
		}
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		if header.Linkname, err = os.Readlink(file); err != nil {
			return err
		}
	default:
		return nil
	}
	p.headers = append(p.headers, header)
	return nil
}

func (p *packer) write(archive *tar.Writer) error {
	// Through a Root, so that a file which a tool has since made a link leads nowhere else.
	root, err := os.OpenRoot(p.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, header := range p.headers {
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
	if err := afresh(dir, func(root *os.Root) error { return unpack(r, root) }); err != nil {
		return fmt.Errorf("cannot restore the workspace: %w", err)
	}
	return nil
}

func unpack(r io.Reader, root *os.Root) error {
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
		if err == nil {
			err = restore(root, header, archive)
		}
		if err != nil {
			return err
		}
		if header.Typeflag == tar.TypeDir {
			folders = append(folders, header)
		}
	}
	// Last and innermost first, since a folder may be read-only.
	for _, header := range slices.Backward(folders) {
		if err := root.Chmod(header.Name, header.FileInfo().Mode().Perm()); err != nil {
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
		return root.Symlink(header.Linkname, header.Name)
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
