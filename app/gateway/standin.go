package gateway

import (
	"encoding/json"
	"slices"

	"chaperone/app/gateway/wire"
	"chaperone/engine"
)

// standInTool is the tool that does not exist. Zed shows its name on a failed
// card. Every provider accepts it, should the thread go on without the gateway.
const standInTool = "Denied_by_Chaperone"

// standIn is the input of the call that takes a denied one's place. Zed keeps it
// with the thread, so the gateway needs no memory to restore the original.
type standIn struct {
	Tool string `json:"tool"`
	// Input is text, as Zed sorts the keys of an object and the original may be no JSON.
	Input  string `json:"input"`
	Reason string `json:"reason"`
}

func replaceWithStandIn(c wire.Call, reason string) wire.Call {
	input, _ := json.Marshal(standIn{c.Name, c.Input, reason}) // strings always encode
	c.Name, c.Input = standInTool, string(input)
	return c
}

// restore makes a request read as if the gateway had changed no reply: the model
// finds its own calls, each denied one with the reason as its result, and none of
// the lines added to the chat. The same history always gives the same bytes, so
// the provider's prompt cache holds.
func restore(request *wire.Request) {
	type denial struct {
		id string
		standIn
	}
	var open []denial
	answered := false
	for n := range request.Len() {
		// Both the stand-in and the notices hold this word.
		if len(open) == 0 && !request.Mentions(n, "Chaperone") {
			continue
		}
		m := request.Message(n)
		if m.Role == wire.Agent {
			removeNotices(m)
			if answered {
				open, answered = nil, false
			}
		}
		for i, c := range m.Calls {
			var original standIn
			if c.Name == standInTool && json.Unmarshal([]byte(c.Input), &original) == nil && original.Tool != "" {
				m.SetCall(i, original.Tool, original.Input)
				open, answered = append(open, denial{c.ID, original}), false
			}
		}
		for i, result := range m.Results {
			answered = true
			// Results come in the order in which the calls ended. Stand-ins end in their own.
			found := slices.IndexFunc(open, func(d denial) bool {
				if result.Name != "" {
					return result.Name == standInTool && (result.ID == "" || result.ID == d.id)
				}
				return result.ID == d.id
			})
			if found < 0 {
				continue
			}
			d := open[found]
			open = slices.Delete(open, found, found+1)
			if result.ID == "" {
				// Nothing else tells the model which of its calls this answers.
				d.Reason += "\nThe call was: " + shortSubject(engine.Call{Tool: d.Tool, Input: []byte(d.Input)})
			}
			m.SetResult(i, d.Tool, d.Reason)
		}
	}
}
