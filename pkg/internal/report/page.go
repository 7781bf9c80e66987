package report

import (
	_ "embed"
	"html/template"
)

//go:embed page.css
var pageStyle string

// The policy lets the page load and run nothing, whatever is in it.
const pageFrame = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{template "title" .}}</title>
<style>{{style}}</style>
</head>
<body>
<main>
{{template "body" .}}
</main>
</body>
</html>
`

// Page parses a self-contained page. Its text defines the templates "title" and "body".
func Page(text string, funcs template.FuncMap) *template.Template {
	style := template.FuncMap{"style": func() template.CSS { return template.CSS(pageStyle) }}
	return template.Must(template.Must(template.New("page").Funcs(style).Funcs(funcs).Parse(pageFrame)).Parse(text))
}
