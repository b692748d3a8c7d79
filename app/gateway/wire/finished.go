package wire

// Finished reports, after [Stream.Relay], whether the model ended its reply by itself.
func (s *Stream) Finished() bool {
	state := s.translator.state()
	return state.finished && !state.cut && !state.failed
}
