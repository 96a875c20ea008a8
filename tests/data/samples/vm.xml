<?xml version="1.0" encoding="UTF-8"?>
<Metadata>
  <Event name="Inflate" label="Monitor Inflate" description="A lock got a monitor"
         category="Application, Locks" thread="true" stackTrace="true">
    <Field type="Class" name="class" label="Monitor Class" />
    <Field type="ulong" name="address" contentType="address" relation="Monitor" />
    <Field type="Cause" name="cause" />
  </Event>
  <Event name="Heap" category="Memory" startTime="false">
    <Field type="Space" struct="true" name="space" />
    <Field type="float" name="load" contentType="percentage" />
    <Field type="boolean" name="full" />
    <Field type="Tickspan" name="pause" />
    <Field type="long" name="when" contentType="epochmillis" />
  </Event>
  <Type name="Cause">
    <Constant name="Wait" />
    <Constant name="Notify" value="5" />
  </Type>
  <Type name="Space">
    <Field type="uint" name="used" contentType="bytes" />
    <Field type="char" name="tag" />
  </Type>
  <Relation name="Monitor" />
</Metadata>
