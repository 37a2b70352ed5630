package probe

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/driftgate/driftgate/framework"
	"github.com/driftgate/driftgate/registry"
)

// secondLooks returns a job for each captured field that had no effect inside
// a container that has one. Its effect may be hidden by a later frame that says
// the same, or may need a context that its own cassettes lack.
func (s *synthesis) secondLooks(result *Result) []func(context.Context) error {
	effective := func(key framework.Key) bool {
		e := result.Fields[key]
		return e != nil && slices.ContainsFunc(e.Flows, s.subject.counts)
	}
	idle := map[framework.Key][]*site{} // by container
	for _, key := range slices.SortedFunc(maps.Keys(s.witnesses), framework.Key.Compare) {
		if at := s.witnesses[key][0].site; s.subject.wants(key) && !effective(key) && at.parent != nil && !at.parent.userData && !at.tag {
			idle[at.parent.key] = append(idle[at.parent.key], at)
		}
	}
	var look func(context.Context, *site) error
	look = func(ctx context.Context, at *site) error {
		flows, err := s.lookAgain(ctx, at.key)
		result.record(at, flows, false)
		for i := 0; err == nil && len(flows) > 0 && i < len(idle[at.key]); i++ {
			err = look(ctx, idle[at.key][i])
		}
		return err
	}
	var jobs []func(context.Context) error
	for container, sites := range idle {
		for i := 0; i < len(sites) && effective(container); i++ {
			jobs = append(jobs, func(ctx context.Context) error { return look(ctx, sites[i]) })
		}
	}
	return jobs
}

func (s *synthesis) lookAgain(ctx context.Context, key framework.Key) (flows []registry.Flow, err error) {
	found := func() bool {
		if errors.Is(err, errRejected) {
			err = nil
		}
		return err != nil || slices.ContainsFunc(flows, s.subject.counts)
	}
	for _, w := range spread(s.witnesses[key], mostHosts) {
		if w.frame < len(w.host.frames)-1 && !found() {
			cut := &bench{subject: s.subject, frames: w.host.frames, input: w.host.input[:w.frame+1], names: w.host.names}
			i := slices.Index(w.site.frames, w.frame)
			flows, err = cut.probeAnew(ctx, &site{key: key, userData: w.site.userData, values: w.site.values[i : i+1], frames: w.site.frames[i : i+1]})
		}
	}
	lacking := slices.DeleteFunc(slices.Clone(s.witnesses[s.parents[key]]), func(parent witness) bool {
		return slices.ContainsFunc(s.witnesses[key], func(w witness) bool { return w.host == parent.host && w.frame == parent.frame })
	})
	for _, w := range spread(lacking, mostHosts) {
		if _, known := s.subject.Known[key]; known && !found() {
			flows, err = s.try(ctx, &site{key: key}, w)
		}
	}
	if !found() {
		return nil, nil
	}
	return flows, err
}
