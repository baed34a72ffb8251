package packaging

import (
	"fmt"
	"strings"
	"testing"
)

// The answers are those of Python's `packaging` 26.
func TestSpecifiers(t *testing.T) {
	const versions = "0.9 1.0.dev1 1.0a1 1.0rc1 1 1.0+cpu 1.0-2 1.0.1 1.10 2.0a1 2 1!0.5 nonsense"
	for specifier, want := range map[Specifier]string{
		"==1.0":           "1 1.0+cpu",
		"==1.0+cpu":       "1.0+cpu",
		"===1":            "1",
		"==1.0.*":         "1.0.dev1 1.0a1 1.0rc1 1 1.0+cpu 1.0-2 1.0.1",
		"<1.0":            "0.9",
		"<1.0rc1":         "0.9 1.0.dev1 1.0a1",
		"> 1.0, != 1.10":  "1.0.1 2.0a1 2 1!0.5",
		">=1.0.post1,<=2": "1.0-2 1.0.1 1.10 2.0a1 2",
		"~=1.0":           "1 1.0+cpu 1.0-2 1.0.1 1.10",
		"":                versions,
	} {
		var got []string
		for version := range strings.FieldsSeq(versions) {
			if specifier.Allows(version) {
				got = append(got, version)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s allows %s, want %s", specifier, got, want)
		}
	}
}

func TestRequirements(t *testing.T) {
	for text, want := range map[string]string{
		"My_Lib[A, b.c] (>=1,<2) ; os_name == 'nt'": "{my-lib [a b-c] >=1,<2  os_name == 'nt'}",
		"a@https://h/a;b.whl ; extra == 'x'":        "{a []  https://h/a;b.whl extra == 'x'}",
		"a @ git+ssh://git@h/r@v1":                  "{a []  git+ssh://git@h/r@v1 }",
		"git+https://h/r@v1":                        "", "https://me@h/a.whl": "", "./a": "", "a-1-py3-none-any.whl": "", "a=1": "", "": "",
	} {
		if got, valid := ParseRequirement(text); valid != (want != "") || valid && fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %t", text, got, valid)
		}
	}
}

func TestMarkers(t *testing.T) {
	variables := map[string]string{"python_version": "3.11", "sys_platform": "linux", "extra": "a-b"}
	for marker, want := range map[Marker]Truth{
		`python_version>"3.9"`: True, `'3.9' >= python_version`: False, `extra == "A_B"`: True, `"win" not in sys_platform`: True,
		`sys_platform == "win32" and python_version < "4" or extra == "a-b"`:   True,
		`sys_platform == "win32" and (python_version < "4" or extra == "a-b")`: False,
		`platform_release > "5"`: Unsure, `platform_release > "5" and extra == "c"`: False, `(extra == "c"`: Unsure, `extra ==`: Unsure,
	} {
		if got := marker.In(variables); got != want {
			t.Errorf("%s: got %d, want %d", marker, got, want)
		}
	}
}

func TestFilesForAPlatform(t *testing.T) {
	here := Platform{Major: 3, Minor: 11, Machine: "aarch64", Glibc: 28}
	for name, want := range map[string]bool{
		"my_lib-1.0-py2.py3-none-any.whl": true, "My-Lib-1.0.tar.gz": true, "my.lib-1.0-7-cp39-abi3-manylinux2014_aarch64.whl": true,
		"my_lib-1.0-cp311-cp311-manylinux_2_34_aarch64.manylinux_2_28_aarch64.whl": true,
		"my_lib-1.0-py2-none-any.whl": false, "my_lib-1.0-py312-none-any.whl": false, "my_lib-1.0-cp310-cp310-linux_aarch64.whl": false,
		"my_lib-1.0-cp311-cp311-manylinux_2_34_aarch64.whl": false, "my_lib-1.0-cp311-cp311-musllinux_1_1_aarch64.whl": false,
		"my_lib-1.0-py3-none-manylinux1_x86_64.whl": false, "my_lib-1.0-py3-none-macosx_11_0_arm64.whl": false,
	} {
		file, _ := ParseFile(name)
		if again, _ := ParseFile(file.String()); file.Name != "my-lib" || file.Version != "1.0" || again != file || here.Takes(file.Tag) != want {
			t.Errorf("%s: got %v, which is taken: %t", name, file, here.Takes(file.Tag))
		}
	}
}
