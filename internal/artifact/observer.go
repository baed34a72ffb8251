package artifact

// Observer hears what a Fetcher does.
type Observer interface {
	Progress(Transfer)
	Used(Used)
}

// Transfer is the progress of a download, or of a copy to a host. It has the fields of event.Transfer.
type Transfer struct {
	Name        string
	Host        string
	Done, Total int64
	Finished    bool
}

// Used says which content a host was given for a reference. It has the fields of event.ArtifactUsed.
type Used struct {
	Reference, Platform, Digest string
	Size                        int64
	Hosts                       []string
}
