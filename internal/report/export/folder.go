package export

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// open confines all access to .fleet itself. A root at the project would let a link in the
// repository lead to the project's own files.
func open(root string) (*os.Root, error) {
	dir := filepath.Join(root, folderName)
	info, err := os.Lstat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, errors.New("it is a link or a file, not a folder")
	}
	return os.OpenRoot(dir)
}

func create(root string) (*os.Root, error) {
	if err := os.Mkdir(filepath.Join(root, folderName), 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	folder, err := open(root)
	if err != nil {
		return nil, err
	}
	// An ignore file that is already there is the user's to edit.
	if info, err := folder.Lstat(".gitignore"); err == nil && info.Mode().IsRegular() {
		return folder, nil
	}
	if err := replace(folder, ".gitignore", []byte("*\n")); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// writeNew fails with fs.ErrExist if the name is taken. It costs far less than replace, whose rename
// makes some file systems flush the file.
func writeNew(folder *os.Root, name string, content []byte) error {
	file, err := folder.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = folder.Remove(name) // Half a file would keep the name from the next try.
	}
	return err
}

// overwrite is replace for a short file that changes often. One write does, if the size stays the same.
func overwrite(folder *os.Root, name string, content []byte) error {
	if info, err := folder.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(content)) {
		return replace(folder, name, content)
	}
	file, err := folder.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return replace(folder, name, content)
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}

// replace writes by renaming, so that no reader sees half a file and no link is followed.
func replace(folder *os.Root, name string, content []byte) error {
	if err := folder.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	temporary := path.Join(path.Dir(name), "."+rand.Text())
	err := folder.WriteFile(temporary, content, 0o644)
	if err == nil {
		err = folder.Rename(temporary, name)
	}
	if err != nil {
		_ = folder.Remove(temporary) // The first error is the one that names the cause.
	}
	return err
}

func describe(root string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("saving to %s: %w", filepath.Join(root, folderName), err)
}
