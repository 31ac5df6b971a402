package risk

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Ports says where a network rule keeps all but its sources.
type Ports struct {
	Protocol string     `yaml:"protocol"`
	From     string     `yaml:"from"`
	To       string     `yaml:"to"`
	Ranges   Words      `yaml:"ranges"` // attributes that hold "22" or "8000-8080"
	Order    string     `yaml:"order"`  // the lowest that fits decides
	Deny     Conditions `yaml:"deny"`
}

func (p Ports) paths() []string {
	paths := slices.Concat([]string{p.Protocol, p.From, p.To, p.Order}, p.Ranges, slices.Sorted(maps.Keys(p.Deny)))
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// protocol is tcp, udp, anyProtocol, or something that has no ports.
type protocol string

const (
	tcp         protocol = "tcp"
	udp         protocol = "udp"
	anyProtocol protocol = "all"
)

func parseProtocol(text string) protocol {
	switch text = strings.ToLower(text); text {
	case "6":
		return tcp
	case "17":
		return udp
	case "", "-1", "*", "any":
		return anyProtocol
	default:
		return protocol(text)
	}
}

// span is a range of ports, with both ends.
type span struct{ from, to int }

var everyPort = span{from: 0, to: 65535}

// parseSpan takes what is no range of numbers, such as * or -1, for every port.
func parseSpan(text string) span {
	first, last, _ := strings.Cut(text, "-")
	from, badFrom := strconv.Atoi(strings.TrimSpace(first))
	to, badTo := strconv.Atoi(strings.TrimSpace(cmp.Or(last, first)))
	if badFrom != nil || badTo != nil {
		return everyPort
	}
	return span{from: from, to: to}
}

func (s span) String() string {
	if s.from == s.to {
		return strconv.Itoa(s.from)
	}
	return strconv.Itoa(s.from) + "-" + strconv.Itoa(s.to)
}

func (s span) has(port int) bool { return s.from <= port && port <= s.to }

var (
	internet = []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}
	// private are those of the reserved ranges that are large enough to be taken for part of the internet.
	private = []netip.Prefix{
		netip.MustParsePrefix("10.0.0.0/8"), netip.MustParsePrefix("127.0.0.0/8"), netip.MustParsePrefix("224.0.0.0/3"),
		netip.MustParsePrefix("fc00::/6"),
	}
)

// parseSource gives the zero prefix for one host, a tag or a group.
func parseSource(text string) []netip.Prefix {
	if slices.Contains([]string{"*", "internet", "any", "0.0.0.0", "/0"}, strings.ToLower(text)) {
		return internet
	}
	prefix, _ := netip.ParsePrefix(text)
	return []netip.Prefix{prefix.Masked()}
}

// vast reports whether p is too large to be anyone's own network.
func vast(p netip.Prefix) bool {
	longest := 8
	if p.Addr().Is6() {
		longest = 16
	}
	return p.IsValid() && p.Bits() <= longest && !slices.ContainsFunc(private, func(own netip.Prefix) bool { return contains(own, p) })
}

func contains(outer, inner netip.Prefix) bool {
	return outer.Bits() <= inner.Bits() && outer.Overlaps(inner)
}

func halves(p netip.Prefix) (lower, upper netip.Prefix) {
	address := p.Addr().AsSlice()
	address[p.Bits()/8] |= 0x80 >> (p.Bits() % 8)
	middle, _ := netip.AddrFromSlice(address)
	return netip.PrefixFrom(p.Addr(), p.Bits()+1), netip.PrefixFrom(middle, p.Bits()+1)
}

// passage is a network rule for one source and one range of ports.
type passage struct {
	source   netip.Prefix
	protocol protocol
	ports    span
	order    int
	deny     bool
}

// firewall is passages in the order in which they decide.
type firewall []passage

func firewallOf(objects ...object) (f firewall) {
	for _, o := range objects {
		for _, b := range o.blocks() {
			f = append(f, o.passages(b, texts(b.at(o.attributes...)))...)
		}
	}
	slices.SortStableFunc(f, func(a, b passage) int { return cmp.Compare(a.order, b.order) })
	return f
}

// passages has none for a block whose protocol or ports are unknown.
func (o object) passages(b block, sources []string) (all []passage) {
	if anyUnknown(b.at(o.Ports.paths()...)) {
		return nil
	}
	one := func(path string) string { return cmp.Or(texts(b.at(path))...) }
	p := passage{protocol: parseProtocol(one(o.Ports.Protocol))}
	p.order, _ = strconv.Atoi(one(o.Ports.Order))
	for path, patterns := range o.Ports.Deny {
		p.deny = p.deny || b.fits(path, patterns)
	}
	ranges := texts(b.at(o.Ports.Ranges...))
	if len(ranges) == 0 && p.protocol != anyProtocol {
		ranges = []string{one(o.Ports.From) + "-" + one(o.Ports.To)}
	} else if len(ranges) == 0 {
		ranges = []string{"*"}
	}
	for _, source := range sources {
		for _, p.source = range parseSource(source) {
			for _, ports := range ranges {
				p.ports = parseSpan(ports)
				all = append(all, p)
			}
		}
	}
	return all
}

// at returns the passages that speak of one port.
func (f firewall) at(proto protocol, port int) firewall {
	return slices.DeleteFunc(slices.Clone(f), func(p passage) bool {
		return p.protocol != proto && p.protocol != anyProtocol || !p.ports.has(port)
	})
}

// admits reports whether the first passage that speaks of all of source lets it in.
func (f firewall) admits(source netip.Prefix) bool {
	i := slices.IndexFunc(f, func(p passage) bool { return contains(p.source, source) })
	return i >= 0 && !f[i].deny
}

// admitsMore reports whether f lets in a vast part of source that was does not.
func (f firewall) admitsMore(was firewall, source netip.Prefix) bool {
	inside := func(p passage) bool { return vast(p.source) && p.source != source && contains(source, p.source) }
	if !slices.ContainsFunc(f, inside) && !slices.ContainsFunc(was, inside) {
		return vast(source) && f.admits(source) && !was.admits(source)
	}
	lower, upper := halves(source)
	return f.admitsMore(was, lower) || f.admitsMore(was, upper)
}

// spans cuts the ports wherever a passage starts or ends, so that one port can stand for each piece.
func (f firewall) spans() (pieces []span) {
	var cuts []int
	for _, p := range f {
		cuts = append(cuts, p.ports.from, p.ports.to+1)
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	for i := 1; i < len(cuts); i++ {
		pieces = append(pieces, span{from: cuts[i-1], to: cuts[i] - 1})
	}
	return pieces
}
