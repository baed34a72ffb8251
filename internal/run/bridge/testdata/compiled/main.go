// A binary module, which answers with the arguments that it was given.
package main

import "os"

func main() {
	args, err := os.ReadFile(os.Args[1])
	if err != nil {
		panic(err)
	}
	os.Stdout.WriteString(`{"changed": false, "got": ` + string(args) + `}`)
}
