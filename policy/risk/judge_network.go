package risk

import (
	"net/netip"
	"slices"
	"strings"
)

// opens finds the ports that a vast part of the internet can newly reach. The rule's values are the ports that are
// ordinarily public: those count only where they were open to a few, and so were not meant for everyone.
func (c comparison) opens() []finding {
	was := firewallOf(c.earlier...)
	now := firewallOf(c.object)
	var opened openings
	for _, proto := range []protocol{tcp, udp} {
		for _, ports := range slices.Concat(was, now).spans() {
			before := was.at(proto, ports.from)
			after := now.at(proto, ports.from)
			for _, p := range after {
				if !p.deny && after.admitsMore(before, p.source) && !c.ordinary(p, before, after) {
					opened.add(p.source, proto, ports)
				}
			}
		}
	}
	if len(opened) > 0 {
		return opened.findings()
	}
	return c.doubt(c.uncertainOpenings()...)
}

func (c comparison) ordinary(p passage, before, after firewall) bool {
	kept := func(old passage) bool {
		return old.ports != p.ports || old.deny || vast(old.source) || slices.Contains(after, old)
	}
	return slices.Contains(c.Values, p.ports.String()) && !slices.ContainsFunc(before, func(old passage) bool { return !kept(old) })
}

// uncertainOpenings returns the unknown attributes that could open a port that is not ordinarily public.
func (c comparison) uncertainOpenings() (paths []string) {
	for _, b := range c.blocks() {
		sources := b.at(c.attributes...)
		public := slices.ContainsFunc(texts(sources), func(text string) bool { return vast(parseSource(text)[0]) })
		if anyUnknown(sources) && !c.harmless(b) {
			paths = append(paths, c.attributes...)
		} else if public {
			paths = append(paths, c.Ports.paths()...)
		}
	}
	return paths
}

// harmless reports whether the block would open nothing of note, even to everyone.
func (c comparison) harmless(b block) bool {
	return !anyUnknown(b.at(c.Ports.paths()...)) && !slices.ContainsFunc(c.passages(b, []string{"*"}), func(p passage) bool {
		hasPorts := slices.Contains([]protocol{tcp, udp, anyProtocol}, p.protocol)
		return hasPorts && !p.deny && !slices.Contains(c.Values, p.ports.String())
	})
}

// opening is the ports that one kind of source gains.
type opening struct {
	to    string
	ports map[protocol][]span
}

type openings []opening

func (all *openings) add(source netip.Prefix, proto protocol, ports span) {
	to := "the internet"
	switch {
	case source.Bits() > 3:
		to = source.String() + ", a large part of the internet"
	case source.Addr().Is6():
		to += " over IPv6"
	}
	i := slices.IndexFunc(*all, func(o opening) bool { return o.to == to })
	if i < 0 {
		i = len(*all)
		*all = append(*all, opening{to: to, ports: map[protocol][]span{}})
	}
	spans := (*all)[i].ports[proto]
	if last := len(spans) - 1; last >= 0 && spans[last].to+1 >= ports.from {
		spans[last].to = ports.to
	} else {
		(*all)[i].ports[proto] = append(spans, ports)
	}
}

// findings does not repeat for IPv6 what it says of the internet.
func (all openings) findings() (found []finding) {
	for _, o := range all {
		found = append(found, finding{sentence: "opens " + o.what() + " to " + o.to})
	}
	return slices.DeleteFunc(slices.Clone(found), func(f finding) bool {
		plain, overIPv6 := strings.CutSuffix(f.sentence, " over IPv6")
		return overIPv6 && slices.ContainsFunc(found, func(other finding) bool { return other.sentence == plain })
	})
}

func (o opening) what() string {
	switch {
	case slices.Equal(o.ports[tcp], []span{everyPort}) && len(o.ports[udp]) == 0:
		return "every TCP port"
	case len(o.ports[udp]) == 0, slices.Equal(o.ports[tcp], o.ports[udp]):
		return describePorts("", o.ports[tcp])
	case len(o.ports[tcp]) == 0:
		return describePorts("UDP ", o.ports[udp])
	default:
		return describePorts("TCP ", o.ports[tcp]) + " and " + describePorts("UDP ", o.ports[udp])
	}
}

func describePorts(proto string, spans []span) string {
	var names []string
	for _, s := range spans {
		names = append(names, s.String())
	}
	switch {
	case spans[0].from <= 1 && spans[0].to >= everyPort.to:
		return "every " + proto + "port"
	case len(spans) == 1 && spans[0].from == spans[0].to:
		return proto + "port " + names[0]
	default:
		return proto + "ports " + list(names)
	}
}
