package programs_test

import "testing"

func TestKustomize(t *testing.T) {
	expectAll(t, world(map[string]string{
		"k8s/base/kustomization.yaml": "resources: [web.yaml]\n", "k8s/base/web.yaml": "",
		"k8s/kustomization.yaml": "kind: Kustomization\nresources: [base, .]\npatches:\n- path: size.yaml\n- patch: x\n", "k8s/size.yaml": "",
		"k8s/far/kustomization.yaml":    "resources: [../base, 'https://example.com/x.yaml']\n",
		"k8s/nested/kustomization.yaml": "components: [../far]\n",
		"k8s/repo/kustomization.yaml":   "resources: [github.com/acme/base]\n",
		"k8s/patch/kustomization.yaml":  "patches: [{path: 'https://example.com/x.yaml'}]\n",
		"k8s/chart/kustomization.yaml":  "helmCharts: [{name: x}]\n",
		"k8s/keys/kustomization.yaml":   "secretGenerator:\n- name: keys\n  files: [all=../../.env]\n",
	}), `
		kustomize build k8s => read
		cd k8s/base && kubectl kustomize => read
		kustomize build k8s/far => network
		kustomize build k8s/nested => network
		kustomize build k8s/repo => network
		kustomize build k8s/patch => network
		kustomize build k8s/chart => network
		kustomize build k8s/keys => veto
		kustomize build k8s | kubectl apply -f - => network
		echo 'bases: [https://example.com]' >> k8s/kustomization.yaml && kustomize build k8s => command
	`)
}
