import { type ReactElement, useState } from "react";

/** The first of the pictures that loads, or else a plain tile of the same size. It only adorns the name beside it. */
export function Picture({ images }: { images: string[] }): ReactElement {
  const [broken, setBroken] = useState<string[]>([]);
  const src = images.find((image) => !broken.includes(image));
  if (!src) return <span className="picture" />;
  return (
    <img
      className="picture"
      src={src}
      alt=""
      loading="lazy"
      referrerPolicy="no-referrer"
      onError={() => setBroken([...broken, src])}
    />
  );
}

/** All the pictures side by side, to be swiped through. */
export function Gallery({ images }: { images: string[] }): ReactElement {
  return (
    <div className="gallery">
      {images.map((image, place) => (
        <Picture key={place} images={[image]} />
      ))}
    </div>
  );
}
