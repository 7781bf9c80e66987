package visual

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
)

// maxImage is the largest file that stays, in base64, under the 5 MB that the Claude API takes.
const maxImage = 5 << 20 * 3 / 4

// decode keeps a PNG's pixels and nothing else. What is transparent shows white, as on a page.
func decode(data []byte, name string) (*image.RGBA, error) {
	size, err := png.DecodeConfig(bytes.NewReader(data))
	if err == nil && max(size.Width, size.Height) > maxSide {
		return nil, fmt.Errorf("%s is %d×%d, more than a model takes; export it with no side over %d pixels", name, size.Width, size.Height, maxSide)
	}
	var given image.Image
	if err == nil {
		given, err = png.Decode(bytes.NewReader(data))
	}
	if err != nil {
		return nil, fmt.Errorf("%s is not a readable PNG (%w); export it again, or fetch it if Git LFS holds it", name, err)
	}
	pixels := image.NewRGBA(given.Bounds())
	draw.Draw(pixels, pixels.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(pixels, pixels.Rect, given, image.Point{}, draw.Over)
	return pixels, nil
}

// encode writes both sides the same way, so that the files differ only where the pictures do.
func encode(pixels *image.RGBA, name string) ([]byte, error) {
	var buf bytes.Buffer
	if err := png.Encode(&buf, pixels); err != nil {
		return nil, err
	}
	if buf.Len() > maxImage {
		return nil, fmt.Errorf("%s makes a PNG of %.1f MB, more than a model takes; use a smaller image or viewport", name, float64(buf.Len())/(1<<20))
	}
	return buf.Bytes(), nil
}

func isBlank(pixels *image.RGBA) bool {
	return bytes.Equal(pixels.Pix[4:], pixels.Pix[:len(pixels.Pix)-4])
}

// alike lets one pixel in a thousand differ, which is about what a clock on the page changes.
func alike(a, b *image.RGBA) bool {
	if a.Rect != b.Rect {
		return false
	}
	differ := 0
	for i := 0; i < len(a.Pix); i += 4 {
		if [4]byte(a.Pix[i:]) != [4]byte(b.Pix[i:]) {
			differ++
		}
	}
	return differ*1000 <= len(a.Pix)/4
}
