package fleet

import (
	"slices"

	"gatehouse/warehouse/internal/batch"
)

// ownProject is zero if there is none.
func (l *Link) ownProject() batch.Project {
	if l.Project == nil {
		return batch.Project{}
	}
	return l.Project()
}

// meet takes note of a batch's project, and reports whether it has one.
func (l *Link) meet(project batch.Project) bool {
	isKnown := project != batch.Project{}
	if isKnown && !slices.Contains(l.met, project) {
		l.met = append(l.met, project)
	}
	return isKnown
}

func (l *Link) isOfAnother(b *batch.Local) bool {
	return l.meet(b.Project) && l.ownProject().Differs(b.Project)
}

// OtherProjects names those whose new files were passed over.
func (l *Link) OtherProjects() (names []string) {
	for _, met := range l.met {
		if l.ownProject().Differs(met) && !slices.Contains(names, met.String()) {
			names = append(names, met.String())
		}
	}
	return names
}

// MixedProjects names two different projects whose files were both taken in, for want of knowing this one, or is nil.
func (l *Link) MixedProjects() []string {
	for _, a := range l.met {
		if i := slices.IndexFunc(l.met, a.Differs); i >= 0 && l.ownProject() == (batch.Project{}) {
			return []string{a.String(), l.met[i].String()}
		}
	}
	return nil
}
