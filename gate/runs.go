package gate

import (
	"cmp"
	"context"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/driftgate/driftgate/agjson"
	"github.com/driftgate/driftgate/internal/stream"
	"github.com/driftgate/driftgate/jsontree"
	"github.com/driftgate/driftgate/normalizer"
	"github.com/driftgate/driftgate/normalizer/claude"
	"github.com/driftgate/driftgate/report"
)

// A log holds many runs of an SDK, one after another or interleaved. Each is
// replayed and judged on its own, by one of a fixed number of lanes, so that
// the result does not depend on the number of cores.
const (
	laneCount = 8
	// idleRuns is how many newer runs a lane starts before it ends one that has
	// had no frame meanwhile. That bounds memory; a frame that comes later still
	// starts a run of its own.
	idleRuns = 256
	// batchBytes is how much text is read before the lanes get their shares.
	batchBytes = 512 << 10
)

// runs hands the frames of one log to the lanes.
type runs struct {
	ctx     context.Context
	cancel  context.CancelFunc
	group   *errgroup.Group
	records *records
	lanes   []*lane
	// session is that of the last frame that named one, and lane its lane.
	session string
	lane    *lane
	// size is that of the frames which the lanes have yet to get.
	size int
}

type loggedFrame struct {
	session, text string
	line          int
}

type lane struct {
	records *records
	file    string
	queue   chan []loggedFrame
	batch   []loggedFrame

	// recent are the runs that had a frame since older was last emptied.
	recent, older map[string]*run
	frames        jsontree.Parser
	events        jsontree.Parser
	buffer        []byte
	eventCount    int
	repeats       repeats
	result        report.Report
}

// A run is one session. The built-in normalizer takes its frames as they come;
// for any other they are kept until the run ends.
type run struct {
	firstLine int
	builtin   *claude.Normalizer
	frames    []string
	checker   agjson.Checker
}

func startRuns(ctx context.Context, records *records, file string) *runs {
	r := &runs{records: records}
	ctx, r.cancel = context.WithCancel(ctx)
	r.group, r.ctx = errgroup.WithContext(ctx)
	for i := 0; i < laneCount && records.runner != nil; i++ {
		l := &lane{records: records, file: file, queue: make(chan []loggedFrame, 2), recent: map[string]*run{}}
		l.events.Events = true
		r.lanes = append(r.lanes, l)
		r.group.Go(func() error { return l.work(r.ctx) })
	}
	return r
}

func (r *runs) push(rec stream.Record) error {
	if len(r.lanes) == 0 {
		return r.ctx.Err()
	}
	if session := r.records.Shape.Session(rec.Value); r.lane == nil || session != "" && session != r.session {
		hash := fnv.New32a()
		hash.Write([]byte(session))
		r.session, r.lane = session, r.lanes[hash.Sum32()%laneCount]
	}
	r.lane.batch = append(r.lane.batch, loggedFrame{r.session, rec.Text, rec.Line})
	if r.size += len(rec.Text); r.size < batchBytes {
		return nil
	}
	return r.send()
}

func (r *runs) send() error {
	for _, l := range r.lanes {
		select {
		case l.queue <- l.batch:
			l.batch, r.size = make([]loggedFrame, 0, len(l.batch)), 0
		case <-r.ctx.Done():
			return cmp.Or(r.group.Wait(), r.ctx.Err())
		}
	}
	return nil
}

// finish ends every run, and returns what the lanes found.
func (r *runs) finish() (*report.Report, error) {
	result := new(report.Report)
	if err := r.send(); err != nil {
		return result, err
	}
	for _, l := range r.lanes {
		close(l.queue)
	}
	err := r.group.Wait()
	for _, l := range r.lanes {
		l.result.Findings = l.repeats.findings
		result.Merge(&l.result)
		result.Check("events", l.eventCount)
	}
	return result, err
}

func (r *runs) stop() {
	r.cancel()
	_ = r.group.Wait() // finish or push has reported it
}

func (l *lane) work(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case batch, open := <-l.queue:
			if !open {
				return cmp.Or(l.endAll(ctx, l.older), l.endAll(ctx, l.recent))
			}
			for _, frame := range batch {
				if err := l.take(ctx, frame); err != nil {
					return err
				}
			}
		}
	}
}

func (l *lane) take(ctx context.Context, frame loggedFrame) error {
	current := l.recent[frame.session]
	if current == nil {
		if current = l.older[frame.session]; current == nil {
			current = &run{firstLine: frame.line}
			if l.records.Normalizer == BuiltinNormalizer {
				current.builtin = claude.New(claude.Options{})
			}
		}
		delete(l.older, frame.session)
		if len(l.recent) == idleRuns {
			if err := l.endAll(ctx, l.older); err != nil {
				return err
			}
			l.older, l.recent = l.recent, map[string]*run{}
		}
		l.recent[strings.Clone(frame.session)] = current
	}
	value, err := l.frames.Parse(frame.text)
	if err != nil {
		return err
	}
	if current.builtin == nil {
		current.frames = append(current.frames, value.String())
		return nil
	}
	l.buffer = current.builtin.AppendFrame(l.buffer[:0], value)
	l.judge(current, frame.line)
	return nil
}

// judge checks the events in the buffer, which came of the frame on this line.
func (l *lane) judge(current *run, line int) {
	for text := range strings.Lines(string(l.buffer)) {
		l.eventCount++
		if event, err := l.events.Parse(text); err != nil {
			current.checker.Unreadable(err, line)
		} else {
			current.checker.Push(event, line)
		}
	}
}

func (l *lane) endAll(ctx context.Context, runs map[string]*run) error {
	for _, current := range slices.SortedFunc(maps.Values(runs), func(a, b *run) int { return cmp.Compare(a.firstLine, b.firstLine) }) {
		var findings []report.Finding
		if current.builtin != nil {
			l.buffer = current.builtin.AppendFlush(l.buffer[:0])
			l.judge(current, current.firstLine)
		} else if events, crash, err := ReplayInput(ctx, l.records.runner, normalizer.Input{Frames: current.frames}); err != nil {
			return err
		} else if crash != nil {
			crash.Line = current.firstLine
			findings = append(findings, *crash)
		} else {
			l.eventCount += len(events.Values)
			for _, event := range events.Values {
				current.checker.Push(event, current.firstLine)
			}
		}
		for _, finding := range append(findings, current.checker.Finish()...) {
			finding.File = l.file
			l.repeats.add(finding)
		}
		l.result.Check("runs", 1)
	}
	return nil
}
