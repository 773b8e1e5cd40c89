// Package limit states how much input nodefit reads. Each bound is well above
// what a cluster of 5,000 nodes and 150,000 pods produces.
package limit

import "fmt"

const (
	// ObjectBytes bounds a document or list item, before and after its aliases
	// are expanded. etcd holds no object above 1.5 MiB.
	ObjectBytes = 32 << 20
	// Depth bounds nesting.
	Depth = 200
	// Elements bounds the list elements and map entries in the fields read from one object.
	Elements = 100_000
	// AliasedValues bounds the values that aliases add to a YAML document.
	AliasedValues = 1_000_000
	// AllAliasedValues bounds those of one read.
	AllAliasedValues = 5_000_000
	// TreeValues bounds the values of a YAML document that is not in the block
	// style that kubectl prints. Its parser takes some 200 bytes for each.
	TreeValues = 1_500_000
	// SettingsBytes bounds a configuration file or a static pod's manifest.
	SettingsBytes = 4 << 20
	// SkippedLines bounds the lines of one text that are neither documents, comments nor logs.
	SkippedLines = 100_000
	// Objects bounds the documents and list items of one read.
	Objects = 5_000_000
	// HeldBytes bounds input that has to wait in memory: a zip archive on a
	// pipe, or list items whose kind is only stated after them.
	HeldBytes = 1 << 30
	// TotalBytes bounds the text of one read, after decompression.
	TotalBytes int64 = 16 << 30
	// Expansion bounds decompressed bytes per compressed byte, beyond the
	// first ObjectBytes.
	Expansion = 300
)

// Errors for the limits that several readers enforce.
var (
	ErrObjectBytes = fmt.Errorf("larger than the limit of %d MiB for one document or list item", ObjectBytes>>20)
	ErrDepth       = fmt.Errorf("nested deeper than the limit of %d levels", Depth)
)
