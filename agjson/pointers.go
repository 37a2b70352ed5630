package agjson

// A status says what has become of a message.
type status struct{ sealed, removed bool }

func (s *status) state() *status { return s }

// The pointers of a turn say which message its new blocks attach to. They hold,
// by candidate, the messages in the order of their starts.
type pointers[M interface{ state() *status }] map[float64][]M

func (p *pointers[M]) push(candidate float64, m M) {
	if *p == nil {
		*p = pointers[M]{}
	}
	(*p)[candidate] = append((*p)[candidate], m)
}

// current returns the message that was started last, even if it is sealed. If
// that was removed, the pointer reverts to the last one that is still unsealed.
func (p pointers[M]) current(candidate float64) (m M) {
	stack := p[candidate]
	if len(stack) > 0 && stack[len(stack)-1].state().removed {
		for len(stack) > 0 && *stack[len(stack)-1].state() != (status{}) {
			stack = stack[:len(stack)-1]
		}
		p[candidate] = stack
	}
	if len(stack) > 0 {
		m = stack[len(stack)-1]
	}
	return m
}
