package pipeline

import (
	"slices"

	"github.com/plangate/plangate/pipeline/internal/source"
	"github.com/plangate/plangate/pipeline/internal/workspace"
	"github.com/plangate/plangate/policy"
)

// uncommittedCode adds the code that the files of earlier applies bring to that of the downloads. It quotes none of those files:
// they may hold the state's secrets, which the masker has yet to learn.
func uncommittedCode(checkout *source.Checkout, dir string, written []policy.PreviewCode) ([]policy.PreviewCode, error) {
	downloaded, err := checkout.Downloaded(dir)
	if err != nil {
		return nil, err
	}
	restored, err := workspace.Restored(dir)
	all := slices.Concat(downloaded, written)
	for i, code := range all {
		if slices.Contains(restored, code.File) {
			all[i].What = "code in a file that an apply wrote"
			all[i].Lines = nil
		}
	}
	return all, err
}

// mistrustFor ends the trust that an environment's first screening gives, since no commit vouches for written code.
func mistrustFor(written []policy.PreviewCode, known policy.Downloads) policy.Downloads {
	known.Screened = known.Screened || len(written) > 0
	return known
}
