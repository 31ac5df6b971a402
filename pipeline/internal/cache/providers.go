package cache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Provider is an entry of a lock file.
type Provider struct {
	Address string
	Version string
	Hashes  []string
}

// Package is a provider in the store.
type Package struct {
	Folder string
	Hash   string // of that folder, as a lock file has it
}

// public providers may be had by anyone, so one environment's download serves all.
func (p Provider) public() bool {
	host, _, _ := strings.Cut(p.Address, "/")
	return host == "registry.terraform.io" || host == "registry.opentofu.org"
}

func (c *Cache) store() store { return store(filepath.Join(c.DataDir, providersFolder)) }

// user is the name under which the store knows this job, and the later ones like it.
func (c *Cache) user() string { return c.Env + "." + string(c.Use) }

// vouchedFile holds the hash of the package that the engine accepted for a lock file's entry.
func (c *Cache) vouchedFile(p Provider) string {
	return c.own("hash-" + digest(c.Influences(), p.Address, p.Version, digest(p.Hashes...)))
}

// Find returns the package that one of the provider's hashes vouches for, and keeps it in the store.
// One that is private, or may have been forged, is found only for those who have once downloaded it themselves.
func (c *Cache) Find(p Provider) (Package, bool) {
	for _, hash := range p.Hashes {
		if found, ok := c.find(p, hash); ok {
			return found, true
		}
	}
	hash, err := os.ReadFile(c.vouchedFile(p))
	if err != nil || touch(c.vouchedFile(p)) != nil {
		return Package{}, false
	}
	return c.find(p, string(hash))
}

func (c *Cache) find(p Provider, hash string) (Package, bool) {
	e := c.store().entry(p, hash)
	allowed := p.public() && exists(e.genuineMark()) || e.usedBy(c.user())
	if !allowed || !c.worked("use the stored "+p.Address, c.store().borrow(e, hash, c.user())) {
		return Package{}, false
	}
	return Package{Folder: e.files(), Hash: hash}, true
}

// Add stores the provider that the engine has installed in folder, if it has one of the provider's hashes.
func (c *Cache) Add(p Provider, folder string) (Package, bool) {
	stored, err := c.add(p, folder)
	return stored, c.worked("store "+p.Address, err)
}

func (c *Cache) add(p Provider, folder string) (Package, error) {
	source, err := os.OpenRoot(folder)
	if err != nil {
		return Package{}, err
	}
	defer source.Close()
	hash, err := Hash(source.FS())
	if err != nil {
		return Package{}, err
	}
	if !slices.Contains(p.Hashes, hash) {
		return Package{}, errors.New("it matches no hash of the lock file")
	}
	e := c.store().entry(p, hash)
	if c.store().borrow(e, hash, c.user()) != nil {
		err = c.store().publish(e, hash, source.FS(), c.user())
	}
	return Package{Folder: e.files(), Hash: hash}, err
}

// Share offers a stored package to other environments. Nothing of a repository's may have had a say in its download,
// as a lock file can name any hash.
func (c *Cache) Share(stored Package) {
	c.worked("share a provider", os.WriteFile(entry(filepath.Dir(stored.Folder)).genuineMark(), nil, 0o600))
}

// Vouch notes that the engine took a package for this entry of a lock file that was made on another platform.
// Only a download can be checked against such a file, so the note is kept from other environments.
func (c *Cache) Vouch(p Provider, accepted Package) {
	path := c.vouchedFile(p)
	err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(accepted.Hash), 0o600))
	c.worked("note the hash of "+p.Address, err)
}

// Borrowed returns the folders of the packages that Find and Add have given out, also to earlier jobs.
func (c *Cache) Borrowed() (folders []string) {
	for _, e := range c.store().entries() {
		if e.usedBy(c.user()) {
			folders = append(folders, e.files())
		}
	}
	return folders
}

// KeepOnly gives back all other packages. One that nobody else uses is removed.
func (c *Cache) KeepOnly(packages []Package) {
	for _, e := range c.store().entries() {
		needed := slices.ContainsFunc(packages, func(p Package) bool { return p.Folder == e.files() })
		if !needed && e.usedBy(c.user()) {
			c.worked("remove an unused provider", c.store().release(e, func(user string) bool { return filepath.Base(user) == c.user() }))
		}
	}
}
