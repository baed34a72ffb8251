# configure, which follows, does all that a new revision needs.
[]
