//go:build linux

package e2e

// PrepareAgents puts the agents' Node on the PATH, and sends whatever they would fetch to the scripted model at url.
func (r *Rig) PrepareAgents(url string) {
	r.Env = append(r.Env, "PATH="+Tool(r.t, "agents", "node", "bin")+":/usr/bin:/bin", "NO_BROWSER=1", "DO_NOT_TRACK=1",
		"HTTPS_PROXY="+url, "NO_PROXY=127.0.0.1,localhost", "METADATA_SERVER_DETECTION=none", "AWS_EC2_METADATA_DISABLED=true",
		"npm_config_registry="+url, "npm_config_offline=true")
}

// Claude points Claude Agent at the scripted model at url, and returns its command. It needs [Rig.PrepareAgents].
func (r *Rig) Claude(url string) []string {
	r.Env = append(r.Env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1")
	return []string{
		Tool(r.t, "agents", "node", "bin", "node"),
		Tool(r.t, "agents", "node_modules", "@agentclientprotocol/claude-agent-acp/dist/index.js"),
	}
}
