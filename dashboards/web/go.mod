// There is no Go here. This file keeps ./... out of node_modules, where some
// packages ship Go sources.
module gatehouse/dashboards/web

go 1.26.0
