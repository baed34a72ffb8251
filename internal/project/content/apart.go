package content

// Apart returns a Finder that starts with what f knows. Nothing that it finds or is given reaches f, and it warns of nothing.
func (f *Finder) Apart() *Finder {
	apart := f.quiet()
	apart.memory = &memory{}
	apart.listings.under, apart.configured.under, apart.routings.under = &f.listings, &f.configured, &f.routings
	apart.replaced.under, apart.bypassing.under = &f.replaced, &f.bypassing
	apart.Follow(f)
	return apart
}

// Follow adds the folders that another Finder has been given.
func (f *Finder) Follow(other *Finder) {
	for _, dir := range other.PlaybookDirs() {
		f.add(&f.playbookDirs, dir)
	}
	for _, dir := range other.snapshot(&other.roots) {
		f.AddPluginRoot(dir)
	}
}
