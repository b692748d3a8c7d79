package history

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
)

// Digest stands for texts in a prompt or a link, and gives none of them away.
func Digest(texts ...string) string {
	hash := sha256.New()
	for _, text := range texts {
		fmt.Fprintf(hash, "%d:", len(text))
		_, _ = io.WriteString(hash, text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}
