package agjson

// A sequence follows seq through an invoke.
type sequence struct {
	// next is the seq that should come, and high the highest so far.
	next, high float64
	// wanted is the seq that should have stood where the last event had another.
	wanted float64
	astray bool
	// unread counts the unreadable lines since the last event.
	unread int
}

// checkSeq applies INV-SEQ, and starts an invoke where one begins.
func (c *Checker) checkSeq(e *event) {
	if c.invokes == 0 || e.hasSeq && e.seq == 0 && c.mayRestart(e) {
		if c.invokes++; c.invokes > 1 {
			c.endInvoke()
			c.seq = sequence{}
		}
		c.seq.high = -1
	}
	s := &c.seq
	astray, unread := s.astray, float64(s.unread)
	s.astray, s.unread = false, 0
	if !e.hasSeq || e.seq < 0 || e.seq != float64(int64(e.seq)) { // the schema reports it
		s.astray, s.wanted = true, s.next
		return
	}
	switch gap := e.seq - s.next; {
	case gap == 0:
		c.quiet = e.seq <= s.high // the rest of a stretch that is delivered again
	case astray && e.seq == s.wanted+1: // the last event only had the wrong number
		s.high, c.lost = e.seq, 0
	case astray && e.seq == s.wanted, e.seq == s.high+1: // the stream is back in line
	case gap > 0 && gap <= unread:
		c.lost += int(gap)
	case gap > 0:
		c.flag(seqGap, figure(s.next))
		c.lost += int(min(gap, 1<<20))
		s.astray, s.wanted = true, s.next
	default:
		c.flag(seqBackward, figure(s.next))
		s.astray, s.wanted = true, s.next
	}
	s.next, s.high = e.seq+1, max(s.high, e.seq)
}

// mayRestart tells the first event of a new invoke from one whose seq is wrong:
// only some events can come before any opener.
func (c *Checker) mayRestart(e *event) bool {
	if c.open.Len() == 0 {
		return true
	}
	switch e.family() {
	case "text", "reasoning", "tool", "message", "content", "step", "subagent":
		return false
	case "turn":
		repeated := c.seq.next == 1 && c.turns[e.turnID] != nil
		return e.kind == "turn.start" && !repeated
	}
	return true
}
