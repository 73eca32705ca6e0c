#pragma once

// What has happened to each view lately, in shared memory. These are hints for scheduling: losing
// one, as a restart does, costs some work and never changes an answer.

#include "views/definition/time_axis.h"

namespace columnar::views {

struct Backlog {
  int64_t rows = 0;  // states and marks appended
  TimeSpan span;     // of the states
  bool has_marks = false;

  void Add(const Backlog& other) {
    rows += other.rows;
    span.Cover(other.span);
    has_marks |= other.has_marks;
  }
};

struct Activity {
  Backlog backlog;  // since the last job began
  // Since a job last looked at all the states; also true if nothing is known.
  bool was_written = true;
  TimestampTz last_job = 0;  // when it began
  int64_t last_job_duration = 0;
  TimestampTz last_full_job = 0;
  int64_t garbage = 0;  // about how many rows jobs have deleted since the last vacuum
  // When to see whether what packing has freed is worth giving back; 0 for never.
  TimestampTz next_shrink = 0;
  TimestampTz last_shrink = 0;
  int shrinks = 0;
  int64_t times_chosen = 0;
};

// The key is a state table, or a materialized view.
Activity ActivityOf(Oid relation);

// Counts from the commit on.
void NoteWrites(Oid relation, const Backlog& backlog);

// Returns the backlog and clears it, unless the transaction aborts. Call it before taking the job's
// snapshot.
Backlog NoteJobStart(Oid relation, bool is_full);
void NoteJobEnd(Oid relation);

void NoteRepacked(Oid relation, int64_t states);
void NoteShrinkTried(Oid relation, bool has_shrunk);
void NoteVacuum(Oid relation);
void NoteChosen(Oid relation);

// Forgets all of a database's relations but `kept`.
void ForgetActivity(Oid database, const List* kept);

void InitActivity();

}  // namespace columnar::views
