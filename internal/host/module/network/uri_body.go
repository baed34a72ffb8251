package network

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/textproto"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// UploadInput names the input that holds a file of the controller's, by the name that the task gives it.
func UploadInput(name string) string { return "upload " + name }

func (c *caller) attachText(ctx context.Context) (err error) {
	text, literal := value.AsString(c.Body)
	body := cmp.Or(c.Body, value.None)
	c.defaultContentType()
	switch {
	case c.BodyFormat == "form-multipart":
		if text, err = c.multipart(ctx); err != nil {
			return fmt.Errorf("failed to parse body as form-multipart: %w", err)
		}
	case literal:
	case c.BodyFormat == "json":
		text, err = value.JSON(body, value.JSONOptions{ASCII: true})
	case c.Body == nil:
		return nil
	case c.BodyFormat == "form-urlencoded":
		text, err = encodeForm(body)
	default:
		err = fmt.Errorf("a body of type %s needs body_format: json or form-urlencoded", body.TypeName())
	}
	c.request.BodySize = int64(len(text))
	c.request.Body = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(text)), nil }
	return err
}

// defaultContentType puts the format's type ahead of the task's headers, where one of those overrides it.
func (c *caller) defaultContentType() {
	types := map[string]string{"json": "application/json", "form-urlencoded": "application/x-www-form-urlencoded"}
	if contentType, ok := types[c.BodyFormat]; ok {
		c.request.Headers = value.NewDict().Set("Content-Type", value.String(contentType)).Update(c.Headers)
	}
}

// encodeForm takes a mapping or a list of pairs. A list as a value repeats its name.
func encodeForm(body value.Value) (string, error) {
	var pairs []string
	add := func(name, content value.Value) {
		items := []value.Value{content}
		if list, ok := content.(*value.List); ok {
			items = list.Items()
		} else if dict, ok := content.(*value.Dict); ok {
			items = dict.Keys()
		}
		for _, item := range items {
			if !value.IsNone(item) {
				pairs = append(pairs, url.QueryEscape(value.Text(name))+"="+url.QueryEscape(value.Text(item)))
			}
		}
	}
	switch body := body.(type) {
	case *value.Dict:
		for name, content := range body.All() {
			add(name, content)
		}
	case *value.List:
		for _, item := range body.Items() {
			pair, _ := item.(*value.List)
			if pair.Len() != 2 {
				return "", errors.New("failed to parse body as form_urlencoded: each item must be a name and a value")
			}
			add(pair.At(0), pair.At(1))
		}
	default:
		return "", errors.New("failed to parse body as form_urlencoded: it must be text, a mapping or a list")
	}
	return strings.Join(pairs, "&"), nil
}

func (c *caller) multipart(ctx context.Context) (string, error) {
	fields, ok := c.Body.(*value.Dict)
	if !ok {
		return "", fmt.Errorf("Mapping is required, cannot be type %s", cmp.Or(c.Body, value.None).TypeName())
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, name := range slices.Sorted(slices.Values(fields.Names())) {
		field, _ := fields.Get(name)
		header, content, err := c.part(ctx, name, field)
		if err != nil {
			return "", err
		}
		// Writing to memory cannot fail.
		part, _ := form.CreatePart(header)
		_, _ = part.Write(content)
	}
	c.request.Headers = c.Headers.Copy()
	c.request.Headers.Delete("Content-Type")
	c.request.Headers.Set("Content-Type", value.String(form.FormDataContentType()))
	err := form.Close()
	return body.String(), err
}

func (c *caller) part(ctx context.Context, name string, field value.Value) (textproto.MIMEHeader, []byte, error) {
	disposition := fmt.Sprintf("form-data; name=%q", name)
	if text, ok := value.AsString(field); ok {
		return textproto.MIMEHeader{"Content-Disposition": {disposition}, "Content-Type": {"text/plain"}}, []byte(text), nil
	}
	part, ok := field.(*value.Dict)
	if !ok {
		return nil, nil, fmt.Errorf("value must be a string, or mapping, cannot be type %s", field.TypeName())
	}
	file, content := part.Text("filename"), []byte(part.Text("content"))
	if file == "" && len(content) == 0 {
		return nil, nil, errors.New("at least one of filename or content must be provided")
	}
	if file != "" {
		disposition = multipart.FileContentDisposition(name, filepath.Base(file))
	}
	guessed, _, _ := strings.Cut(mime.TypeByExtension(filepath.Ext(file)), ";")
	header := textproto.MIMEHeader{
		"Content-Disposition": {disposition}, "Content-Type": {cmp.Or(part.Text("mime_type"), guessed, "application/octet-stream")},
	}
	if len(content) > 0 {
		return header, content, nil
	}
	content, err := c.readUpload(ctx, file)
	if part.Text("multipart_encoding") != "7or8bit" {
		header.Set("Content-Transfer-Encoding", "base64")
		lines := slices.Collect(slices.Chunk(base64.StdEncoding.AppendEncode(nil, content), 76))
		content = bytes.Join(lines, []byte("\r\n"))
	}
	return header, content, err
}

func (c *caller) readUpload(ctx context.Context, name string) ([]byte, error) {
	if c.o.HasInput(UploadInput(name)) {
		return c.o.ReadInput(ctx, UploadInput(name))
	}
	return os.ReadFile(c.o.Locate(module.Path(name)))
}
