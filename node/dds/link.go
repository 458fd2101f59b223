//go:build cgo && !cmake

package dds

// Release 3 renamed the library, and cgo cannot probe for one.

/*
#cgo !fastdds3 LDFLAGS: -lfastrtps -lfastcdr
#cgo !fastdds3 CPPFLAGS: -DSHIM_LINKS_FASTRTPS
#cgo fastdds3 LDFLAGS: -lfastdds -lfastcdr
*/
import "C"
