package content

import "fmt"

func readRouting(path string) (*routing, error) {
	return nil, fmt.Errorf("cannot read %s: this build has no YAML reader", path)
}
