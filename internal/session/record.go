package session

import (
	"context"

	"muster/internal/record/report"
	"muster/internal/run/event"
)

// runInfo is what the output needs to know about a run.
type runInfo struct {
	playbooks []string
	// style and tree are set for a module that runs by itself.
	style report.Style
	tree  string
}

// Record calls run, which loads the project and runs it, with everything in place that shows and records a run.
// It emits RunStarted, run's error and RunEnded.
func (s *Session) Record(ctx context.Context, run func() error) error {
	return s.record(ctx, runInfo{}, run)
}

func (s *Session) record(ctx context.Context, info runInfo, run func() error) error {
	closeLog, err := s.showRun(info)
	if err != nil {
		return err
	}
	defer closeLog()
	recording, err := s.startRecording(ctx)
	if err != nil {
		return err
	}
	s.Bus.Emit(event.RunStarted{
		Command: s.options.Command, Version: Version(), AnsibleVersion: s.Profile.Version, Profile: s.Profile.Name,
		Playbooks: info.playbooks, Check: s.options.Check, Resumes: s.journaling.resumes(),
	})
	if s.introduce(); s.journaling != nil {
		s.journaling.number = recording.numberInHistory
	}
	err = Conclude(ctx, s.Console, run())
	command, advice := s.journaling.finish(ctx, err)
	s.Bus.Emit(event.RunEnded{ExitCode: ExitStatus(err), Interrupted: ctx.Err() != nil, Resume: command})
	// ansible-runner makes an event of each line, and its folder goes with the job.
	if _, underRunner := s.Console.View().(*report.Runner); underRunner {
		advice = ""
	}
	if recording.finish(ctx, s.Bus.Warn); advice != "" {
		s.Console.Note(advice)
	}
	return err
}
