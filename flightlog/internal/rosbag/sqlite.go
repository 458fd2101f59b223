package rosbag

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// decodeSQLiteStream copies a decompressed database to a temporary file, because SQLite needs random access.
func (d *decoder) decodeSQLiteStream(input io.Reader) (err error) {
	file, err := os.CreateTemp("", "prodr-*.db3")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close(), os.Remove(file.Name())) }()
	if _, err := io.Copy(file, input); errors.Is(err, io.ErrUnexpectedEOF) {
		d.set.Truncated = true
	} else if err != nil {
		return fmt.Errorf("cannot decompress to a temporary file (TMPDIR sets its directory): %w", err)
	}
	return d.decodeSQLite(file.Name())
}

func (d *decoder) decodeSQLite(path string) (err error) {
	if path, err = filepath.Abs(path); err != nil {
		return err
	}
	// writable_schema makes SQLite open a file that is shorter than its header says.
	options := "mode=ro&_pragma=writable_schema(1)"
	if info, err := os.Stat(path + "-wal"); err != nil || info.Size() == 0 {
		options += "&immutable=1" // no locks and no new files, so a read-only directory works
	}
	database, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: options}).String())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, database.Close()) }()
	channels, err := d.readSQLiteTopics(database)
	if err != nil {
		return fmt.Errorf("the database is not a readable rosbag2: %w", err)
	}
	var id, nanoseconds int64
	var payload sql.RawBytes
	query := fmt.Sprintf("SELECT coalesce(topic_id, -1), coalesce(timestamp, 0), CASE WHEN length(data) <= %d THEN data END FROM messages", maxMessageSize)
	err = scanRows(database, query, []any{&id, &nanoseconds, &payload}, func() error {
		if id < 0 { // SQLite fills a truncated page with zeros, which read as NULL.
			return errCorrupt
		}
		if c := channels[id]; c != nil {
			return d.handleMessage(c, nanoseconds, payload)
		}
		return nil
	})
	if failure, ok := errors.AsType[*sqlite.Error](err); errors.Is(err, errCorrupt) || ok && failure.Code()&0xff == sqlite3.SQLITE_CORRUPT {
		d.set.Truncated = true
		return nil
	}
	return err
}

func (d *decoder) readSQLiteTopics(database *sql.DB) (map[int64]*channel, error) {
	// A view of the same name could run a query without end.
	isTable := map[string]bool{}
	var name, typeName, serialization, definition string
	err := scanRows(database, "SELECT name FROM sqlite_master WHERE type = 'table'", []any{&name}, func() error {
		isTable[name] = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !isTable["topics"] || !isTable["messages"] {
		return nil, errors.New("it has no tables named topics and messages")
	}
	definitionQuery := "''"
	if isTable["message_definitions"] {
		definitionQuery = fmt.Sprintf(`coalesce((SELECT substr(encoded_message_definition, 1, %d) FROM message_definitions
			WHERE topic_type = topics.type AND encoding = 'ros2msg'), '')`, maxDefinitionBytes)
	}
	channels := map[int64]*channel{}
	var id int64
	query := "SELECT id, name, type, serialization_format, " + definitionQuery + " FROM topics"
	return channels, scanRows(database, query, []any{&id, &name, &typeName, &serialization, &definition}, func() (err error) {
		channels[id], err = d.openChannel(name, typeName, serialization, definition)
		return err
	})
}

// scanRows runs a query, and calls handle after it has scanned each row into destinations.
func scanRows(database *sql.DB, query string, destinations []any, handle func() error) (err error) {
	rows, err := database.Query(query)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(destinations...); err == nil {
			err = handle()
		}
	}
	return errors.Join(err, rows.Err(), rows.Close())
}
