package wire

// Settled reports whether the agents have taken all that was sent, work on nothing, and have nothing to clean up.
// Their end then need not be awaited.
func (c *Client) Settled() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.calls) == 0 && !c.untidy && c.noticesTaken == c.notices.Load()
}

// forget ends a call. Its answer shows that the frames before it have arrived.
func (c *Client) forget(call *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.calls, call.at)
	c.noticesTaken = max(c.noticesTaken, call.noticesBefore)
	c.untidy = c.untidy || !call.answered
}

func (c *Client) noteUntidy() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.untidy = true
}

// Untidy tells the controller that this agent will have work to do when the connection closes.
func (s *Server) Untidy() {
	s.untidy.Do(func() { s.postSoon(newFrame(kindUntidy, address{}, "")) })
}
