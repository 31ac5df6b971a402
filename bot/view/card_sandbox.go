package view

func drawSandboxOff(p *page, v card) {
	if v.Run.Unsandboxed {
		p.small("⚠️ sandbox: off")
	}
}
