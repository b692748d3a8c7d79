package registry

import (
	"archive/tar"
	"archive/zip"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const maxArchive = 2 << 30

// installArchive unpacks a zip or tar file into dir. Anything else is the program itself.
func (r Registry) installArchive(ctx context.Context, src *source, dir string) error {
	path, err := r.download(ctx, src.Archive, maxArchive)
	if err != nil {
		return err
	}
	defer os.Remove(path)
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return err
	}
	if src.SHA256 != "" && !strings.EqualFold(src.SHA256, hex.EncodeToString(hash.Sum(nil))) {
		return errors.New("the download does not have the checksum that the registry gives")
	}
	// A root lets no entry or link lead out of dir.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	content := io.NewSectionReader(file, 0, size)
	switch name, _, _ := strings.Cut(src.Archive, "?"); {
	case strings.HasSuffix(name, ".zip"):
		err = unzip(root, content)
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".tgz"):
		var plain *gzip.Reader
		if plain, err = gzip.NewReader(content); err == nil {
			err = untar(root, plain)
		}
	case strings.HasSuffix(name, ".tar.bz2"), strings.HasSuffix(name, ".tbz2"):
		err = untar(root, bzip2.NewReader(content))
	default:
		err = place(root, src.Cmd, 0o700, content)
	}
	if err != nil || src.Cmd == "node" {
		return err
	}
	return root.Chmod(src.Cmd, 0o700)
}

func unzip(root *os.Root, content *io.SectionReader) error {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return err
	}
	for _, file := range archive.File {
		body, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(place(root, file.Name, file.Mode(), body), body.Close()); err != nil {
			return err
		}
	}
	return nil
}

func untar(root *os.Root, content io.Reader) error {
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeLink:
			err = root.Link(header.Linkname, header.Name)
		case tar.TypeSymlink:
			err = place(root, header.Name, fs.ModeSymlink, strings.NewReader(header.Linkname))
		case tar.TypeReg, tar.TypeDir:
			err = place(root, header.Name, header.FileInfo().Mode(), archive)
		}
		if err != nil {
			return err
		}
	}
}

// place makes one entry of an archive. A link's content is its target.
func place(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	name = filepath.Clean(name)
	if mode.IsDir() {
		return root.MkdirAll(name, 0o700)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	if mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(io.LimitReader(content, 4096))
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode.Perm()&0o700|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
