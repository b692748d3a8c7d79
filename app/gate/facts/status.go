package facts

import (
	"io/fs"
	"time"
)

// status is what one look at a file tells. The zero value stands for no file.
type status struct {
	exists bool
	// mode holds only the file's type.
	mode fs.FileMode
	size int64
	// changed is the inode's change time where there is one, as tar, rsync and touch cannot set that back.
	changed time.Time
	// modified is the time of the content, which git goes by.
	modified time.Time
}
