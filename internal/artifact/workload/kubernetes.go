package workload

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/host/module"
)

// Objects is what some Kubernetes manifests need.
type Objects struct {
	Images []Image
	// Opaque holds the kinds of the objects from which a controller in the cluster takes images by its own rules.
	Opaque []string

	documents  []*yaml.Node
	containers []*yaml.Node
	// visited keeps aliases from multiplying the work, or making it endless.
	visited map[*yaml.Node]bool
}

// Add reads a file, a URL or Stdin, or the manifests in a folder.
func (o *Objects) Add(files Files, source string, recursive bool) error {
	err := o.addFile(files, source)
	if !isAbsent(err) || source == Stdin || strings.Contains(source, "://") {
		return err
	}
	names, listErr := files.List(source, recursive)
	if isAbsent(listErr) {
		return err
	}
	slices.Sort(names)
	for _, name := range names {
		if slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) {
			listErr = cmp.Or(listErr, o.addFile(files, path.Join(source, name)))
		}
	}
	return listErr
}

func (o *Objects) addFile(files Files, file string) error {
	all, err := documents(files, file)
	if o.visited == nil {
		o.visited = map[*yaml.Node]bool{}
	}
	for _, document := range all {
		o.documents = append(o.documents, document)
		o.object(document)
	}
	return err
}

// AddImage notes a container's image. Without a policy, the kubelet always asks for one whose tag is `latest`.
func (o *Objects) AddImage(name, policy string) {
	last := name[strings.LastIndexByte(name, '/')+1:]
	latest := !strings.ContainsAny(last, ":@"+module.Hole) || strings.HasSuffix(last, ":latest")
	image := Image{Name: name, Always: strings.EqualFold(policy, "Always") || policy == "" && latest}
	if name != "" && !strings.EqualFold(policy, "Never") && !slices.Contains(o.Images, image) {
		o.Images = append(o.Images, image)
	}
}

// podSpecs are the places of a pod's spec: in a Pod, in the kinds that run several, in a CronJob and in a PodTemplate.
var podSpecs = [...]string{"spec", "spec.template.spec", "spec.jobTemplate.spec.template.spec", "template.spec"}

func (o *Objects) object(node *yaml.Node) {
	if node = resolved(node); o.visited[node] {
		return
	}
	o.visited[node] = true
	if node.Kind != yaml.MappingNode {
		o.each(node, o.object)
		return
	}
	kind, before := textAt(node, "kind"), len(o.containers)
	if strings.HasSuffix(kind, "List") {
		o.each(at(node, "items"), o.object)
		return
	}
	group, _, grouped := strings.Cut(textAt(node, "apiVersion"), "/")
	builtin := !grouped || !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io")
	for _, place := range podSpecs {
		for _, list := range []string{"initContainers", "containers", "ephemeralContainers"} {
			o.each(at(node, place+"."+list), o.container)
		}
		if volumes := at(node, place+".volumes"); volumes != nil {
			for _, volume := range volumes.Content {
				if volume = at(volume, "image"); volume != nil && volume.Kind == yaml.MappingNode {
					o.AddImage(textAt(volume, "reference"), textAt(volume, "pullPolicy"))
				}
			}
		}
	}
	if !builtin && len(o.containers) == before && (strings.HasPrefix(kind, "Helm") || namesImage(at(node, "spec"))) && !slices.Contains(o.Opaque, kind) {
		o.Opaque = append(o.Opaque, kind)
	}
}

// each visits the items of a list. One that is not known may have any image.
func (o *Objects) each(list *yaml.Node, visit func(*yaml.Node)) {
	if list == nil {
		return
	} else if hasHole(list.Value) {
		o.AddImage(module.Hole, "")
	}
	for _, item := range list.Content {
		visit(item)
	}
}

func (o *Objects) container(node *yaml.Node) {
	if o.AddImage(textAt(node, "image"), textAt(node, "imagePullPolicy")); resolved(node).Kind == yaml.MappingNode {
		o.containers = append(o.containers, resolved(node))
	}
}

func namesImage(node *yaml.Node) bool {
	if node == nil {
		return false
	}
	for i, item := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if isKey && slices.Contains([]string{"image", "imageName", "baseImage"}, item.Value) || namesImage(item) {
			return true
		}
	}
	return false
}

// at follows keys, with dots between them. It stops at a value that is not known, and gives nil for one that is absent.
func at(node *yaml.Node, keys string) *yaml.Node {
	for key := range strings.SplitSeq(keys, ".") {
		if node = resolved(node); node == nil || hasHole(node.Value) {
			return node
		}
		node = field(node, key, 0)
	}
	return resolved(node)
}

// maxMerges bounds a chain of << keys.
const maxMerges = 4

// field returns the last value of a key, as kubectl takes it.
func field(mapping *yaml.Node, key string, depth int) (found *yaml.Node) {
	var merged []*yaml.Node
	for i := 0; mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
		switch name, content := mapping.Content[i].Value, resolved(mapping.Content[i+1]); {
		case name == key:
			found = content
		case name == "<<" && content.Kind == yaml.SequenceNode:
			merged = append(merged, content.Content...)
		case name == "<<":
			merged = append(merged, content)
		}
	}
	for _, other := range merged {
		if found == nil && depth < maxMerges {
			found = field(resolved(other), key, depth+1)
		}
	}
	return found
}

func textAt(node *yaml.Node, key string) string {
	if found := at(node, key); found != nil && found.ShortTag() != "!!null" {
		return strings.TrimSpace(found.Value)
	}
	return ""
}

// Settled returns all that was read as one text, in which the containers of some images use those that the host has.
func (o *Objects) Settled(names []string) (string, error) {
	const key, policy = "imagePullPolicy", "IfNotPresent"
	for _, container := range o.containers {
		if !slices.Contains(names, textAt(container, "image")) {
			continue
		}
		for i := len(container.Content) - 2; i >= 0; i -= 2 {
			if container.Content[i].Value == key && container.Content[i+1].Anchor == "" {
				container.Content = slices.Delete(container.Content, i, i+2)
			}
		}
		container.Content = append(container.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{Kind: yaml.ScalarNode, Value: policy})
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	for _, document := range o.documents {
		if err := encoder.Encode(document); err != nil {
			return "", fmt.Errorf("cannot write the manifest: %w", err)
		}
	}
	err := encoder.Close()
	return out.String(), err
}
