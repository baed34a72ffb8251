package artifacts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/images"
	"muster/internal/run/action"
)

// NodesVariable lists the hosts that are given the images of Kubernetes manifests.
const NodesVariable = "muster_kubernetes_nodes"

// parallelNodes is how many hosts are asked, or sent an image, at a time.
const parallelNodes = 8

// Node is a host that may run a kubelet.
type Node struct {
	Name    string
	Machine Machine
	// Runner is the runtime that its kubelet uses. It has no Runtime if the host is no node.
	Runner images.Runner
	// Err is why the host could not be asked.
	Err error

	target remote.Target
	// loading keeps two hosts' tasks from sending it the same image at once.
	loading *sync.Mutex
}

// Cluster finds the nodes, and asks each once for a task. The zero value works.
type Cluster struct{ nodes sync.Map }

// nodeProbe prints the platform, the user's ID, whether there is a kubelet, and the runtime that one would use.
const nodeProbe = `PATH=$PATH:/usr/local/bin:/usr/local/sbin:/usr/sbin:/snap/bin:/opt/bin:/var/lib/rancher/rke2/bin
has() { found=$(command -v "$1"); }
kubelet=yes
if test -S /run/k3s/containerd/containerd.sock && { has k3s || has ctr; }; then kind=k3s
elif test -S /run/k0s/containerd.sock && has k0s; then kind=k0s
elif test -d /var/snap/microk8s/common/run && has microk8s; then kind=microk8s
else
	has kubelet || test -d /var/lib/kubelet || grep -qsx kubelet /proc/[0-9]*/comm || kubelet=no
	if has k3s; then kind=k3s kubelet=yes
	elif test -S /run/crio/crio.sock && has podman; then kind=podman
	elif test -S /run/cri-dockerd.sock && has docker; then kind=docker
	elif test -S /run/containerd/containerd.sock && has ctr; then kind=ctr
	else kind=none found=none
	fi
fi
echo "$(uname -sm) $(id -u) $kubelet $kind $found"`

// Nodes returns the hosts that NodesVariable lists, or else those of the play. named says that it was the former.
func (c *Cluster) Nodes(ctx context.Context, t *action.Task) (nodes []Node, named bool, err error) {
	listed, named, err := t.Eval.Variable(NodesVariable)
	if named = named && !value.IsNone(listed); err == nil && !named {
		listed, _, err = t.Eval.Variable("ansible_play_hosts")
	}
	if _, unknown := value.FindUnknown(listed); err != nil || unknown {
		return nil, named, cmp.Or(err, fmt.Errorf("%s is not known before the run", NodesVariable))
	}
	names := strings.Fields(strings.ReplaceAll(value.Text(cmp.Or(listed, value.None)), ",", " "))
	if list, ok := listed.(*value.List); ok {
		names = textsOf(list)
	}
	if acting := cmp.Or(t.DelegateTo, t.Host); !named && !slices.Contains(names, acting) {
		names = append(names, acting)
	}
	nodes = make([]Node, len(names))
	for i, name := range names {
		if _, _, known := t.HostInventory(name); !known && named {
			return nil, named, fmt.Errorf("%s lists %s, which is not in the inventory", NodesVariable, name)
		}
		nodes[i].Name = name
		nodes[i].target, nodes[i].Err = t.TargetOf(name)
	}
	_ = eachNode(ctx, nodes, func(ctx context.Context, n *Node) error { // each keeps its own error
		type key struct {
			task  any
			node  string
			named bool
		}
		once, _ := c.nodes.LoadOrStore(key{t.Event, n.Name, named}, sync.OnceValue(func() Node { return n.probe(ctx, t.Pool, named) }))
		*n = once.(func() Node)()
		return nil
	})
	return nodes, named, nil
}

// eachNode works outside the task's turn, which is for one host and one goroutine.
func eachNode(ctx context.Context, nodes []Node, work func(context.Context, *Node) error) error {
	apart, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	var group errgroup.Group
	group.SetLimit(parallelNodes)
	for i := range nodes {
		group.Go(func() error { return work(apart, &nodes[i]) })
	}
	return group.Wait()
}

func (n Node) probe(ctx context.Context, pool *remote.Pool, named bool) Node {
	var output []byte
	if n.loading = new(sync.Mutex); n.Err == nil {
		output, n.Err = runScript(ctx, pool, n.target, nil, nodeProbe, "/")
	}
	said := strings.SplitN(strings.TrimSpace(string(output)), " ", 6)
	if n.Err != nil || len(said) < 6 {
		// The error is not wrapped, or the task's own host would be taken for unreachable.
		n.Err = fmt.Errorf("cannot tell whether %s runs a kubelet: %v", n.Name, n.Err) //nolint:errorlint // as said
		return n
	}
	n.Machine = Machine{said[0], said[1]}
	uid, kubelet, kind, program := said[2], said[3], said[4], said[5]
	if kind == "none" || kubelet == "no" && !named {
		return n
	}
	n.Runner.Place = images.Place{Runtime: images.Containerd, Executable: program, Namespace: "k8s.io"}
	switch n.Runner.Through = module.When(uid != "0", "sudo", "-n"); {
	case kind == images.Podman || kind == images.Docker:
		n.Runner.Place = images.Place{Runtime: kind, Executable: program}
	case kind == "k3s" && strings.HasSuffix(program, "/ctr"):
		n.Runner.Socket = "/run/k3s/containerd/containerd.sock"
	case kind != "ctr":
		n.Runner.Executable += " ctr"
	}
	return n
}

// IsNode reports whether the host runs a kubelet, whose runtime muster can reach.
func (n Node) IsNode() bool { return n.Runner.Runtime != "" }

// load brings the images of a task to each node. If there is none yet, they are still recorded.
func (c *Cluster) load(ctx context.Context, t *action.Task, wanted []WorkloadImage) error {
	var pullers []*puller
	for _, image := range wanted {
		p, err := pullerFor(ctx, t, image.Pull, image.Invalid)
		if err != nil {
			return err
		} else if p != nil {
			pullers = append(pullers, p)
		}
	}
	if pullers == nil {
		return nil
	}
	nodes, named, err := c.Nodes(ctx, t)
	if err != nil {
		return err
	}
	log, err := t.HostLog(images.LoadName, nil)
	if err != nil {
		return err
	}
	none := !slices.ContainsFunc(nodes, Node.IsNode)
	if none && !named {
		t.Warnf("No host of the play runs a kubelet, so the cluster pulls these images itself. Set %s to the hosts that do.", NodesVariable)
	}
	return eachNode(ctx, nodes, func(ctx context.Context, n *Node) error {
		switch {
		case n.Err != nil:
			t.Warnf("%v", n.Err)
			return nil
		case !n.IsNode() && named:
			t.Warnf("%s is in %s, but has no runtime that muster can load images into.", n.Name, NodesVariable)
		case !n.IsNode() && !none:
			return nil
		}
		return n.load(ctx, t, pullers, log)
	})
}

func (n *Node) load(ctx context.Context, t *action.Task, pullers []*puller, log *module.Log) error {
	n.loading.Lock()
	defer n.loading.Unlock()
	// NoLog keeps the task's variables, which are not for other goroutines, out of the calls.
	there := &action.Task{Services: t.Services, Link: nodeLink{t.Link, n, t.Pool, log}, Event: t.Event, CalledAs: t.CalledAs, Host: n.Name, NoLog: true}
	for _, own := range pullers {
		p := *own
		p.t, p.Place, p.Through, p.use.Host, p.use.Asker = there, n.Runner.Place, n.Runner.Through, n.Name, n.Name
		if n.IsNode() {
			if _, err := p.pull(ctx); err != nil {
				return fmt.Errorf("on the node %s: %s", n.Name, err.Error())
			}
		} else if request, err := p.request(ctx); err == nil && t.Pins.Adds {
			p.MayBeBuilt = false
			p.record(ctx, request, images.State{})
		}
	}
	return nil
}

// nodeLink leads a task's calls to a node.
type nodeLink struct {
	action.Link
	node *Node
	pool *remote.Pool
	log  *module.Log
}

func (l nodeLink) ActingVariable(name string) (value.Value, bool, error) {
	facts := value.NewDict().Set("system", value.String(l.node.Machine.System)).Set("architecture", value.String(l.node.Machine.Architecture))
	return facts, name == "ansible_facts", nil
}

func (l nodeLink) Send(ctx context.Context, request *module.Request) (*module.Response, error) {
	session, err := l.pool.Session(ctx, l.node.target)
	if err != nil {
		return nil, err
	}
	if request.Module == images.LoadName {
		request.Log, request.NoLog = l.log, l.log == nil
	}
	return session.Call(ctx, request)
}
