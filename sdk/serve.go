package sdk

// Serve is the whole main function of a plugin.
func Serve(family Family) { panic("sdk: not served: " + family.Name) }
