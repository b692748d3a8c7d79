package undo

import (
	"context"
	"time"
)

// Size gives the bytes that the restore points take.
func (s *Store) Size() (bytes int64, err error) {
	err = s.useIfAny(func(db database) error {
		bytes, err = db.size()
		return err
	})
	return bytes, err
}

func (db database) size() (bytes int64, err error) {
	err = db.QueryRow("SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size").Scan(&bytes)
	return bytes, err
}

// Prune deletes the steps and the copies of projects that are past [Limits.Age], and content that nothing needs. While the
// store is then over [Limits.TotalBytes], more go, oldest first. A step that may still run stays, with its project.
func (s *Store) Prune(ctx context.Context, now time.Time) error {
	defer s.changes.Send()
	return s.useIfAny(func(db database) error {
		for cutoff := now.Add(-s.Limits.Age).UnixNano(); ; {
			if err := s.deleteBefore(ctx, db, cutoff, now); err != nil {
				return err
			}
			size, err := db.size()
			if err != nil {
				return err
			}
			times, err := column[int64](db, "SELECT started FROM steps WHERE started >= ?1 UNION SELECT used FROM projects WHERE used >= ?1 ORDER BY 1", cutoff)
			if err != nil {
				return err
			}
			if size <= s.Limits.TotalBytes || len(times) == 0 {
				return db.shrink()
			}
			cutoff = times[len(times)/4] + 1
		}
	})
}

func (s *Store) deleteBefore(ctx context.Context, db database, cutoff int64, now time.Time) error {
	err := db.exec("DELETE FROM steps WHERE started < ? AND (expires < ? OR phase != 'prepared' AND id NOT IN (SELECT step FROM spans WHERE open))", cutoff, now.UnixNano())
	if err != nil {
		return err
	}
	const idle = "FROM projects WHERE used < ?1 AND root NOT IN (SELECT root FROM spans)"
	roots, err := column[string](db, "SELECT root "+idle, cutoff)
	if err != nil {
		return err
	}
	for _, root := range roots {
		_, unlock, err := s.lock(ctx, root)
		if err != nil {
			return err
		}
		err = db.exec("DELETE "+idle+" AND root = ?2", cutoff, root)
		if unlock(); err != nil {
			return err
		}
	}
	return db.write((*transaction).sweep)
}

// shrink gives free pages back to the system, and with them the deleted content.
func (db database) shrink() error {
	// The pragma frees one page for each row that is read.
	err := db.write(func(tx *transaction) error {
		return each(tx, "PRAGMA incremental_vacuum", nil, nil, func() error { return nil })
	})
	if err == nil {
		_, err = db.Exec("PRAGMA wal_checkpoint(TRUNCATE)")
	}
	return err
}
