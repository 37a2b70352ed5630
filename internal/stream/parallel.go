package stream

import (
	"context"
	"errors"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Each passes every Record to one of the visitors, which run at the same time.
// Each visitor gets its Records in the order of the input. The first visitor
// runs in the caller's goroutine and gets what cannot be split off, such as
// the elements of an array; there must be at least one more.
func (r *Reader) Each(ctx context.Context, visitors []func(Record) error) error {
	group, ctx := errgroup.WithContext(ctx)
	parts := make(chan *Reader, len(visitors))
	for _, visit := range visitors[1:] {
		group.Go(func() error { return visitParts(parts, visit) })
	}
	err := r.split(ctx, parts, visitors[0])
	close(parts)
	if failed := group.Wait(); failed != nil {
		return failed
	}
	return err
}

func visitParts(parts <-chan *Reader, visit func(Record) error) error {
	var last *Reader
	for part := range parts {
		if last != nil {
			part.parser = last.parser // reuse its memory
		}
		for rec, err := range part.All() {
			if err == nil {
				err = visit(rec)
			}
			if err != nil {
				return err
			}
		}
		last = part
	}
	return nil
}

func (r *Reader) split(ctx context.Context, parts chan<- *Reader, visit func(Record) error) error {
	for searched := 0; ctx.Err() == nil; {
		for !r.eof && len(r.text) < blockSize/2 {
			if _, err := r.read(); err != nil {
				return err
			}
		}
		if r.array == outside && searched <= 0 && r.transcript == nil {
			if cut := lastCut(r.text); cut > 0 {
				part := FromText("", r.name, r.opts)
				part.line = r.line
				part.text = r.take(cut)
				select {
				case parts <- part:
				case <-ctx.Done():
				}
				continue
			}
			searched = len(r.text)
		}
		rec, err := r.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = visit(rec)
		}
		if err != nil {
			return err
		}
		searched -= len(rec.Text) + 1
	}
	return ctx.Err()
}

// lastCut returns the start of the last line that is sure to begin a new
// frame: in no JSON value does { follow }.
func lastCut(text string) int {
	for {
		at := strings.LastIndex(text, "\n{")
		if at < 0 {
			return 0
		}
		if text = strings.TrimRight(text[:at], " \t\r\n"); strings.HasSuffix(text, "}") {
			return at + 1
		}
	}
}
