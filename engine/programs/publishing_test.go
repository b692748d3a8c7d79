package programs_test

import (
	"strings"
	"testing"
)

func TestGraveCommands(t *testing.T) {
	facts := world(map[string]string{"package.json": `{"scripts":{"out":"npm publish","hello":"node hello.js"}}`})
	for want, commands := range map[string][]string{
		"publishes": {
			"npm publish", "pnpm -r publish --no-git-checks", "yarn npm publish", "npm run out", "make deploy", "./scripts/deploy.sh", "python release.py",
			"cargo publish", "python -m twine upload dist/x.whl", "uv publish", "gem push x.gem", "mvn deploy", "./gradlew :lib:publish", "dotnet nuget push x.nupkg",
			"docker push acme/shop", "docker buildx build --push -t acme/shop src", "kubectl -n prod apply -f src", "helm upgrade web chart", "terraform apply",
			"npx vercel --prod", "vercel", "fly deploy", "firebase deploy", "gh release create v1", "sh -c 'ls && env A=1 npm publish'",
		},
		"over the network":    {"git push -f", "git push origin +main", "git push origin :old", "kubectl delete ns shop", "terraform destroy", "npm unpublish x"},
		"outside the project": {"rm -rf ~/other", "cd .. && rm -r other", `rm -rf "$UNKNOWN"`},
		"cannot see":          {"dropdb shop", "docker volume rm data", "docker system prune -af"},
		"may be forced":       {"git push $FLAGS origin", "git -c remote.origin.push=+main push", "hg push -f"},
		"": {
			"git push", "npm install", "npm run hello", "pnpm dlx some-tool", "docker pull redis", "kubectl get pods", "terraform plan", "vercel logs",
			"gh pr create --fill", "rm notes.txt", "echo npm publish", "cat deploy.sh", "./scripts/build-release.sh",
		},
	} {
		for _, command := range commands {
			if got := decide(command, facts).Grave(); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s: got %q, want %q", command, got, want)
			}
		}
	}
}
