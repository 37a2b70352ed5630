package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/driftgate/driftgate/internal/progress"
	"github.com/driftgate/driftgate/report"
)

// trialsPerClass is how many places of each class a self-test draws, for each framework.
const trialsPerClass = 150

// SelfTest injects upstream drift into the project's cassettes and faults into
// their events, one at a time, with the golden regenerated, and reports how
// many of each class the gate catches. A rate below its goal is a finding. The
// draw is seeded, so the same project gives the same result.
func (p *Project) SelfTest(ctx context.Context, terminal io.Writer) (*report.Report, error) {
	s, err := p.sweep(ctx, CheckOptions{}, true)
	if err != nil {
		return nil, err
	}
	defer s.close()
	baseline, err := s.conclude(ctx)
	if err == nil && !baseline.OK {
		err = errors.New("the self-test needs a green gate, or any injection would count as caught")
	}
	if err != nil {
		return baseline, err
	}
	var trials []*trial
	for _, t := range s.tallies() {
		drawn, err := drawTrials(t)
		if err != nil {
			return nil, err
		}
		trials = append(trials, drawn...)
	}

	meter := progress.Start(terminal, "injecting", len(trials))
	defer meter.Stop()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	var tallying sync.Mutex
	for _, t := range trials {
		group.Go(func() error {
			defer meter.Add(1)
			return t.run(ctx, p, &tallying)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return score(trials), nil
}

// A trial is one injection into one cassette or its events.
type trial struct {
	class *class
	tally *tally
	exam  *exam
	injection
	caught bool
}

func drawTrials(t *tally) ([]*trial, error) {
	lock, err := t.lock()
	if err != nil {
		return nil, err
	}
	random := rand.New(rand.NewPCG(1, 2))
	var trials []*trial
	for _, class := range classes {
		var drawn []*trial
		places := 0
		for _, e := range t.exams {
			for inject := range class.places(&ground{e, t, lock}) {
				// Reservoir sampling: each place is as likely as any other.
				if places++; len(drawn) < trialsPerClass {
					drawn = append(drawn, &trial{class: class, tally: t, exam: e, injection: inject})
				} else if i := random.IntN(places); i < trialsPerClass {
					drawn[i] = &trial{class: class, tally: t, exam: e, injection: inject}
				}
			}
		}
		trials = append(trials, drawn...)
	}
	return trials, nil
}

func (t *trial) run(ctx context.Context, p *Project, tallying *sync.Mutex) error {
	e := &exam{records: t.exam.records, seed: t.exam.seed, state: t.exam.state, liveModel: t.exam.liveModel, cassette: t.exam.cassette, events: t.exam.events}
	if t.class.isFault {
		e.events = t.apply(e.events)
	} else {
		e.cassette = t.apply(e.cassette)
	}
	if err := e.checkFrames(false); err != nil {
		return err
	}
	found := func() bool {
		p.waive(&e.result)
		return len(e.result.Findings) > 0
	}
	if t.caught = found(); t.caught {
		return nil
	}
	if !t.class.isFault && e.runner != nil {
		events, crash, err := e.Replay(ctx, e.runner, e.cassette)
		if t.caught, e.events = crash != nil, events; t.caught || err != nil {
			return err
		}
	}
	if e.events != nil {
		e.checkEvents()
	}
	tallying.Lock()
	defer tallying.Unlock()
	t.tally.count(t.exam, -1)
	t.tally.count(e, 1)
	e.result.Findings = append(e.result.Findings, t.tally.lost()...)
	t.tally.count(e, -1)
	t.tally.count(t.exam, 1)
	t.caught = found()
	return nil
}

func score(trials []*trial) *report.Report {
	result := new(report.Report)
	result.Check("injections", len(trials))
	rates := report.Table{Title: "Caught by class", Columns: []string{"class", "injected", "caught", "rate", "goal"}}
	survivors := report.Table{Title: "Survived", Columns: []string{"class", "cassette", "place"}}
	for _, class := range classes {
		injected, caught := 0, 0
		for _, t := range trials {
			if t.class != class {
				continue
			}
			if injected++; t.caught {
				caught++
			} else {
				survivors.Rows = append(survivors.Rows, []string{class.name, t.exam.seed.Name + "/" + t.exam.Name, t.place})
			}
		}
		if injected == 0 {
			result.Skipped = append(result.Skipped, report.Skip{Check: class.name, Why: "the corpus has no place for it"})
			continue
		}
		rate := fmt.Sprintf("%.1f%%", float64(1000*caught/injected)/10)
		rates.Rows = append(rates.Rows, []string{class.name, fmt.Sprint(injected), fmt.Sprint(caught), rate, fmt.Sprintf("%d%%", class.goal)})
		if 100*caught < class.goal*injected {
			result.Findings = append(result.Findings, report.Finding{
				Rule: class.rule, Message: fmt.Sprintf("self-test: the gate caught %s of the class %q, and the goal is %d%%", rate, class.name, class.goal),
				Fix: "Prove the registry with `driftgate triage --accept-proven`, and give seeds a script, so that their conversation is known.",
			})
		}
	}
	if result.Tables = []report.Table{rates}; len(survivors.Rows) > 0 {
		slices.SortStableFunc(survivors.Rows, slices.Compare)
		result.Tables = append(result.Tables, survivors)
	}
	result.Finish()
	return result
}
